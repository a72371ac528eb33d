import pandas as pd
import pytest

import privgrain
from dagster_project.cli.output import progress_bar
from tests.people import people

pytestmark = pytest.mark.xdist_group("train")


@pytest.fixture(scope="module")
def trained(cli, tmp_path_factory, hierarchies):
    folder = tmp_path_factory.mktemp("train")
    people(500, labels=("<=50K", ">50K")).to_csv(folder / "people.csv", index=False)
    options = ["--target", "outcome", "--hierarchies", hierarchies, "--threads", 1]
    return folder / "model", cli("train", folder / "people.csv", *options, "--out", folder / "model").stdout


def test_train_shows_its_score_threshold_and_columns(trained):
    lines = trained[1].splitlines()
    assert 'Threshold: ">50K"' in trained[1]
    assert float(next(line for line in lines if line.startswith("auc")).split()[1]) > 0.85
    assert lines[-4].startswith("age")


def test_predict_takes_unseen_cells_and_other_columns(cli, trained, tmp_path):
    (tmp_path / "new.csv").write_text(
        "note,SEX,hours,country,age\na,f,45,Asia,old\nb,x,<30,Narnia,18-27\nc,*,*,*,*\nd,m,50,Japan,65+\n"
    )
    cli("predict", trained[0], tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    out = pd.read_csv(tmp_path / "out.csv")
    assert list(out) == ["prediction", "probability_<=50K", "probability_>50K"]
    assert out["prediction"].tolist() == [">50K", "<=50K", "<=50K", ">50K"]
    assert out["probability_>50K"][2] == pytest.approx(0.3, abs=0.1)


def test_an_absent_feature_is_named(cli, trained, tmp_path):
    (tmp_path / "new.csv").write_text("sex,hours,country\nf,45,Asia\n")
    done = cli("predict", trained[0], tmp_path / "new.csv", "--out", tmp_path / "out.csv", code=2)
    assert '"age"' in done.stderr
    assert not (tmp_path / "out.csv").exists()


def test_progress_reaches_a_log_before_the_work_ends(capsys):
    with progress_bar("Train") as on_step:
        on_step(0, 6)
        assert capsys.readouterr().err == "Train: 0 of 6 done\n"


@pytest.mark.parametrize("label", ["lt 10", "1-9km/h", "5 mph"])
def test_a_label_that_training_could_not_read_is_predicted_as_it_was_learned(tmp_path, label):
    """An older privgrain wrote such models, as it read fewer spellings."""
    frame = pd.DataFrame({"speed": ["slow", "10-24", "25-39", "40-54"] * 20, "y": list("abbb") * 20})
    privgrain.train(frame, "y", method="none", out=tmp_path / "m.json")
    then = privgrain.predict(tmp_path / "m.json", frame)
    (tmp_path / "m.json").write_text((tmp_path / "m.json").read_text().replace('"slow"', f'"{label}"'))
    with pytest.warns(privgrain.PrivgrainWarning, match="20 cells with no readable number") as said:
        today = privgrain.predict(tmp_path / "m.json", frame.replace("slow", label))
    assert today.equals(then) and today["prediction"][0] == "a" and len(said) == 1
