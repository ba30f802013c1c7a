from pathlib import Path

FLAGS = "--id name --encoding cp1251 --sep : --decimal , --header-row 2 --skip-rows 3"


def test_every_command_takes_the_flags_and_reads_its_own_files_back(shell):
    data = "made:today\nname:x\n:cm\nАня:1,000\nЛев:1,100\nЗоя:9,000\nЮля:9,100\n"  # noqa: RUF001
    Path("data.csv").write_text(data, encoding="cp1251")
    Path("pairs.csv").write_text("a,b,relation\nАня,Зоя,apart\n", encoding="cp1251")  # noqa: RUF001
    shell.write("r.rules", "apart(Лев, Юля)\nsum(x) <= 19\n")
    knowledge = "--constraints pairs.csv r.rules"
    assert not shell.json(f"fit data.csv -k 2 {FLAGS} {knowledge} -o out.csv --save m")["warnings"]
    labels = shell.labels()
    assert labels["Аня"] == labels["Лев"] != labels["Зоя"] == labels["Юля"]
    shell.run(f"check out.csv --data data.csv {FLAGS} {knowledge}")
    shell.run(f"predict m data.csv {FLAGS} -o new.csv")
    assert shell.labels("new.csv") == labels
    assert shell.json(f"suggest m data.csv {FLAGS} -n 2 -o ask.csv")["pairs"] == 2
    shell.run(f"refine data.csv --cost {FLAGS} --constraints pairs.csv -o new.csv", status=1)  # one cluster


def test_a_message_names_the_flag(shell):
    shell.write("t.csv", "name,height,mass\nunit,m,kg\nAnn,1.5,50\nBo,1.6,60\nCy,1.7,70\n")
    assert "--skip-rows 2" in shell.run("fit t.csv -k 2 -o out.csv", status=2)
    assert "as in 2,3" in shell.run("fit t.csv -k 2 -o out.csv --skip-rows two", status=2)
