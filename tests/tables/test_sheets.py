"""Invented rosters, form exports and sample sheets: each column's kind is right with no flag, in every format."""

import datetime

import numpy as np
import pandas as pd
import pytest

import knowclust as kc

FIRST = ["Ada", "Bo", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jun", "Kofi", "Lia", "Max", "Min"]
LAST = ["Smith", "Chen", "Nowak", "Okafor", "García", "Lee", "Müller", "Rossi", "Khan", "Silva", "Evans", "Park"]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class Columns:
    """Each method gives a column's right kind and its cells."""

    def __init__(self, n_rows, seed):
        self.n, self.random = n_rows, np.random.default_rng(seed)

    def distinct(self, low, high):
        return (low + self.random.choice(high - low, self.n, replace=False)).tolist()

    def names(self, form="{} {}"):
        return "id", [form.format(FIRST[at % 14], LAST[at // 14]) for at in self.distinct(0, 168)]

    def ids(self, low, high, form=None):
        return "id", [form.format(number) if form else number for number in self.distinct(low, high)]

    def counter(self, start):
        return "id", list(range(start, start + self.n))

    def pick(self, *values, kind="category"):
        return kind, [values[at] for at in self.random.permutation(np.arange(self.n) % len(values))]

    def whole(self, low, high, step=1, form=None):
        numbers = (self.random.integers(low, high + 1, self.n) * step).tolist()
        return "number", [form.format(number) for number in numbers] if form else numbers

    def real(self, low, high, kind="number"):
        return kind, self.random.uniform(low, high, self.n).round(4).tolist()

    def dates(self, form=None, year=2015):
        days = [datetime.datetime(year, 1, 13) + datetime.timedelta(hours=9 * at) for at in self.distinct(0, 900)]
        return "date", [day.strftime(form) if form else day.date() for day in days]

    def lists(self, mark, *items):
        sizes = self.random.integers(1, 4, self.n)
        return "list", [mark.join(sorted(self.random.choice(items, size, replace=False))) for size in sizes]

    def remarks(self):
        words = ["would", "like", "to", "work", "with", "people", "who", "start", "early", "and", "share", "notes"]
        return "text", [" ".join(self.random.choice(words, 7)) for _ in range(self.n)]

    def gaps(self, column, blank=None):
        return column[0], [blank if at % 5 == 3 else cell for at, cell in enumerate(column[1])]


def sheets(c):
    return {
        "primary roster": {
            "Name": c.names(),
            "UPN": c.ids(10**8, 10**9, "A801{}"),
            "Sex": c.pick("F", "M"),
            "DOB": c.dates("%d/%m/%Y"),
            "Reading": c.whole(80, 120),
            "SEN": c.pick("K", "E", None, None),
            "Attendance": c.whole(80, 100, form="{}%"),
        },
        "school export": {
            "Student": c.names("{1}, {0}"),
            "StudentID": c.ids(20240000, 20250000),
            "Grade": c.whole(9, 12),
            "GPA": c.real(2, 4),
            "Birth date": c.dates("%m/%d/%y"),
            "ZIP": c.pick("02139", "10001", "94105"),
            "Parent phone": c.ids(2 * 10**9, 9 * 10**9),
        },
        "exam list": {
            "No.": c.counter(1),
            "Candidate number": c.ids(1000, 9999),
            "Paper 1": c.gaps(c.whole(0, 100), "-"),
            "Rank": ("number", list(range(1, c.n + 1))),
            "Room no": c.pick(101, 102, 204),
            "Year": c.whole(2022, 2024),
        },
        "payroll": {
            "Employee": c.ids(100000, 999999),
            "Salary": ("number", c.distinct(100000, 190000)),
            "Bonus": c.whole(100, 999, 1000),
            "Hired": c.dates("%d-%b-%y"),
            "Department code": c.pick(10, 20, 90),
            "Number of children": c.whole(0, 3),
            "Pay band": c.whole(28, 95, 1000, "£{:,}"),
        },
        "sign-up form": {
            "Timestamp": c.dates("%m/%d/%Y %H:%M:%S"),
            "Email Address": c.names("{}.{}@example.org"),
            "Which evenings suit you?": c.lists(", ", "Mon", "Tue", "Wed", "Thu"),
            "Skill, from 1 to 5": c.whole(1, 5),
            "Have you played before?": c.pick("Yes, often", "Yes, once", "Yes", "No"),
            "Anything else?": c.gaps(c.remarks()),
        },
        "office form": {
            "ID": c.counter(1),
            "Start time": c.dates("%m/%d/%y %I:%M %p"),
            "Languages": c.lists(";", "Python", "R", "SQL", "Go", "C"),
            "Mobile": c.ids(10**8, 10**9, "+447{}"),
            "City": c.pick("Portland, OR", "Portland, ME", "Salem, OR"),
            "Years of experience": c.whole(0, 30),
        },
        "sample sheet": {
            "Sample_ID": c.ids(0, 999, "S{:03}"),
            "Lane": c.whole(1, 4),
            "barcode": c.ids(10**11, 10**12),
            "Conc (ng/µl)": c.gaps(c.real(1, 90), "N/A"),
            "Reads": ("number", c.distinct(2 * 10**7, 9 * 10**7)),
            "Collected": c.dates(),
            "Result": c.pick("+", "-"),
        },
        "clinic list": {
            "MRN": c.ids(10**4, 10**6, "{:07}"),
            "Age": c.whole(18, 90),
            "Body mass index": c.whole(17, 40),
            "Site": c.pick("01", "02", "03"),
            "Visit date": c.dates("%Y%m%d"),
            "Copy number": c.whole(0, 6),
            "Version": c.pick("1.2.10", "1.3.11"),
        },
        "Kursliste": {
            "Name": c.names(),
            "Matrikelnummer": c.ids(3000000, 4000000),
            "Geburtstag": c.dates("%d.%m.%Y", 2001),
            "PLZ": c.pick(10115, 80331, 20095),
            "Punkte": c.whole(0, 15),
        },
        "shops": {
            "Store #": c.ids(100, 999),
            "Latitude": c.real(51, 53, "place"),
            "Longitude": c.real(-2, 1, "place"),
            "Revenue": ("number", c.distinct(10**6, 9 * 10**6)),
            "Opened": c.dates("%B %d, %Y"),
            "Phone": c.whole(0, 40),
            "Region": c.pick("NA", "EU", "APAC"),
            "Notes": c.pick(None, kind="empty"),
        },
        "race entries": {
            "Entry": c.counter(5001),
            "Runner": c.names(),
            "Ability": c.pick("low", "average", "high"),
            "Position": ("number", c.distinct(1, c.n + 1)),
            "Tags": c.lists("|", "road", "trail", "track", "relay"),
        },
    }


FORMS = [
    (12, "t.csv", {}),
    (28, "t.xlsx", {}),
    (60, "t.csv", {"sep": ";", "decimal": ","}),
    (150, "t.tsv", {"sep": "\t"}),
]


@pytest.mark.parametrize(("n_rows", "name", "options"), FORMS)
@pytest.mark.parametrize("title", sheets(Columns(12, 0)))
def test_a_clean_sheet_needs_no_flag(tmp_path, title, n_rows, name, options):
    sheet = sheets(Columns(n_rows, n_rows))[title]
    frame = pd.DataFrame({heading: cells for heading, (_, cells) in sheet.items()})
    (frame.to_excel if name.endswith("xlsx") else frame.to_csv)(tmp_path / name, index=False, **options)
    table = kc.read_table(tmp_path / name)
    assert {heading: table.kind(heading) for heading in table.columns} == {key: it[0] for key, it in sheet.items()}

    encoder = kc.TableEncoder()
    assert np.isfinite(encoder.fit_transform(table)).all()
    used = {heading for heading, (kind, _) in sheet.items() if kind not in ("id", "text", "empty")}
    assert set(encoder.columns_) == used - {"Timestamp", "Start time"}
    assert set(kc.describe(table, np.arange(n_rows) % 2, encoder=encoder, mixed=True)["column"]) >= (
        set(encoder.columns_) - {"Latitude", "Longitude"}
    )
