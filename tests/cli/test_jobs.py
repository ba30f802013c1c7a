"""The jobs of tests/cases that need mixing, preferences, named clusters, places or text, from start to finish."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

PARTNERS = 'together with "Who would you like*"\napart from "Who, if anyone, should not be in your team?"'


@pytest.fixture(autouse=True)
def cases(shell):
    shutil.copytree(Path(__file__).parents[1] / "cases", ".", dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("case", "flags", "rules"),
    [
        ("form-responses", "--id 'Your name' --group-size 4 --mix", PARTNERS),
        ("form-responses", "--id 'Your name' --group-size 4", PARTNERS),
        ("addresses", "--id id -k 4 --location latitude,longitude", "diameter <= 10 km"),
        ("free-text", "--id id -k 3 --text comment", ""),
        ("blank-cells", "--id id -k 3", ""),
        ("partial-labels", "--id id -k 2 --known y", ""),
    ],
)
def test_the_truth_is_found(shell, case, flags, rules):
    shell.write("job.rules", rules)
    facts = shell.json(f"fit {case}.csv {flags} {'--constraints job.rules' * bool(rules)} -o out.csv")
    assert adjusted_rand_score(pd.read_csv(f"{case}-truth.csv").cluster, pd.read_csv("out.csv").cluster) == 1
    assert not [name for name in facts["features"] if name == "y" or name.startswith("Who")]
    assert facts["likeness" if "--mix" in flags else "description"]


def test_a_form_is_read_from_its_workbook(shell):
    workbook = Path(__file__).parents[1] / "tables" / "inputs" / "form-responses.xlsx"
    shell.write("job.rules", PARTNERS)
    shell.run(f"fit '{workbook}' --id 'Your name' --group-size 4 --mix --constraints job.rules -o out.csv")
    assert adjusted_rand_score(pd.read_csv("form-responses-truth.csv").cluster, pd.read_csv("out.csv").cluster) == 1


def test_teams_with_equal_means(shell):
    shell.write("job.rules", 'count(sex == "F") == 2\nmean(mark) between 64 and 66')
    shell.run("fit marks.csv --id id --group-size 5 --mix --constraints job.rules -o out.csv --report out.html")
    teams = pd.read_csv("marks.csv").groupby(pd.read_csv("out.csv").cluster)
    assert teams.size().tolist() == [5] * 10
    assert teams.mark.mean().between(64, 66).all()
    assert "How alike the groups are" in Path("out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("size", "sizes"), [(4, [3, 3]), (5, [6]), (2, [2, 2, 2])])
def test_a_group_size_gives_the_nearest_even_groups(shell, size, sizes):
    assert shell.json(f"fit people.csv --id name --group-size {size} -o out.csv")["sizes"] == sizes


def test_a_conflict_with_even_sizes_names_the_flag(shell):
    shell.write("job.rules", "together(Ann, Bo, Cy, Di)")
    line = "fit people.csv --id name --group-size 3 --constraints job.rules -o o.csv"
    assert "--group-size 3, as no rule" in shell.run(line, 1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-k auto --mix", "--mix needs one"),
        ("-k 2 --mix --method GraphLK", "no --method"),
        ("-k 2 --group-size 3", "not allowed with"),
        ("--group-size 7", "--group-size 7 is more than the 6 rows"),
        ("-k 1 --known role", "--known role: there are 2 different labels"),
        ("-k 2 --known rol", "did you mean 'role'"),
    ],
)
def test_flags_that_cannot_work_are_refused(shell, flags, message):
    assert message in shell.run(f"fit people.csv --id name {flags} -o out.csv", 2)


def test_projects(shell):
    shell.write("job.rules", "size == 0 or between 3 and 5")
    facts = shell.json("assign project-ratings.csv --id student --best high --constraints job.rules -o out.csv")
    ratings, chosen = pd.read_csv("project-ratings.csv", index_col=0), pd.read_csv("out.csv", index_col=0).cluster
    granted = pd.Series({student: ratings.loc[student, project] for student, project in chosen.items()})
    assert (facts["status"], facts["total"], granted.sum(), facts["warnings"]) == ("optimal", 172, 172, [])
    assert facts["choices"]["1"] == (granted == ratings.max(axis=1)).sum()
    assert chosen.value_counts().between(3, 5).all()


def test_rules_name_choices_and_the_columns_of_other_data(shell):
    shell.write("ranks.csv", "name,Kiln,Loom\nFlo,1,2\nEd,1,3\nDi,1,3\nCy,1,3\nBo,1,4\nAnn,1,4")
    shell.write("job.rules", 'in(Ann, "loom")\ncount(role == doctor) >= 1')
    line = "assign ranks.csv --id name --best low --data people.csv --constraints job.rules -o out.csv --report r.html"
    assert "4 got their first choice and 2 got their second choice" in shell.run(line)
    assert [name for name, choice in shell.rows()[1:] if choice == "Loom"] == ["Flo", "Ann"]


def test_members_stay_and_keep_their_names_while_new_rows_are_placed(shell):
    shell.write("teams.csv", "name,age,team\nAnn,20,Owls\nBo,21,\nCy,60,Bees\nDi,61,n/a")
    shell.write("job.rules", "size <= 50%")
    shell.run("fit teams.csv --id name -k 2 --known team --constraints job.rules -o first.csv --save teams.model")
    assert [team for _, team in shell.rows("first.csv")[1:]] == ["Owls", "Owls", "Bees", "Bees"]

    shell.write("next.csv", "name,age\nEd,22\nFlo,30\nAnn,70\nBo,21\nCy,10\nDi,61")
    line = "predict teams.model next.csv --id name -o out.csv"
    assert "break 1 rule that the model was fitted under: `size <= 50%`" in shell.json(line)["warnings"][0]
    assert not shell.json(f"{line} --known first.csv --constraints job.rules --scores scores.csv")["warnings"]
    assert [team for _, team in shell.rows()[1:]] == ["Owls", "Bees", "Owls", "Owls", "Bees", "Bees"]
    scores = pd.read_csv("scores.csv", index_col=0)
    assert scores.idxmax(axis=1).tolist() == ["Owls", "Owls", "Bees", "Owls", "Owls", "Bees"]

    shell.write("first.csv", "id,cluster\nAnn,Owl")
    assert "did you mean 'Owls'" in shell.run(f"{line} --known first.csv", 2)


def test_new_rows_join_mixed_groups(shell):
    shell.write("first.csv", "id,cluster\nAnn,0\nBo,0\nDi,1\nGone,1")
    facts = shell.json("fit people.csv --id name -k 2 --mix --known first.csv -o out.csv")
    assert {"Ann": 0, "Bo": 0, "Di": 1, "Cy": 1}.items() <= shell.labels().items()
    assert "Gone" in facts["warnings"][0]
    assert "would overwrite" in shell.run("fit people.csv --id name -k 2 --mix --known first.csv -o first.csv", 2)


@pytest.mark.parametrize(
    ("seed", "columns"),
    [*((seed, "--columns 'Sex,Age,Reading,Maths,Writing,SEN,EAL,PP,Last class'") for seed in range(3)), (0, "")],
)
def test_classes_with_friends_are_alike_in_every_column(shell, seed, columns):
    flags = f"--id Name --mix --known 'Teacher request' --constraints year4.rules {columns} --seed {seed}"
    facts = shell.json(f"fit year4.xlsx --names Oak,Ash,Elm,Birch,Willow {flags} -o out.csv")
    asked = pd.read_excel("year4.xlsx")["Teacher request"].dropna()
    assert pd.read_csv("out.csv").cluster[asked.index].tolist() == asked.tolist()
    assert facts["share_of_random"] <= 0.4 and facts["quality"].startswith("the groups are alike")
    boys = (pd.read_excel("year4.xlsx").Sex == "M").groupby(pd.read_csv("out.csv").cluster).sum()
    assert boys.between(11, 14).all()


def test_everybody_in_groups_of_four_gets_a_friend(shell):
    shell.run(
        "fit fours-with-a-friend.csv --id id --group-size 4 --mix --constraints fours-with-a-friend.rules -o o.csv"
    )
    groups, friends = shell.labels("o.csv"), pd.read_csv("fours-with-a-friend.csv", index_col="id").fr.str.split(";")
    assert set(pd.Series(groups).value_counts()) == {4}
    assert all(groups[name] in map(groups.get, own) for name, own in friends.items())
