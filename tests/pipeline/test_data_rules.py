import functools
import threading
from contextlib import suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import raw_files
from tiny import halve, killed


class Handler(SimpleHTTPRequestHandler):
    """Sends half of a file that has a twin ending in .stall, then waits for the client to go."""

    def copyfile(self, source, client):
        stall = Path(f"{source.name}.stall")
        with Path(self.directory, "requests").open("a") as log:
            print(Path(source.name).name, file=log)
        if not stall.exists():
            return super().copyfile(source, client)
        content = source.read()
        client.write(content[: len(content) // 2])
        stall.unlink()
        with suppress(ConnectionError):
            self.connection.recv(1)


@pytest.fixture
def served(tmp_path):
    """A configuration that takes a small MNIST from a loopback server, and the folder that it serves."""
    folder = tmp_path / "served"
    spec = raw_files.make("mnist", folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name, file_spec in spec["files"].items():
            file_spec["urls"] = [f"http://127.0.0.1:{server.server_port}/{name}"]
        config = {
            "datasets": {"mnist": spec},
            "stand_ins": {"mnist": "mnist"},
            "only": ["autoencoder"],
            "experiments": {"autoencoder": {"datasets": ["mnist", "reuters"]}},
            "downloads": {"attempts": 1, "pause": 0},
        }
        yield config, folder
        server.shutdown()


def test_the_download_target_only_downloads(workspace, served):
    config, folder = served
    workspace.snakemake("download", config=config)
    for path in (folder / "mnist").iterdir():
        assert (workspace.work / "results" / "downloads" / "mnist" / path.name).read_bytes() == path.read_bytes()
    assert not (workspace.results / "data").exists()


def test_a_killed_download_is_fetched_again_and_a_truncated_one_is_named(workspace, served):
    config, folder = served
    first, second = (f"mnist/train-{part}-ubyte.gz" for part in ("labels-idx1", "images-idx3"))
    targets = [f"results/downloads/{name}" for name in (first, second)]
    workspace.snakemake(targets[0], config=config)
    stall = folder / f"{second}.stall"
    stall.touch()
    with killed(workspace, *targets, config=config, when=lambda: not stall.exists()):
        assert not (workspace.work / targets[1]).exists()
    workspace.snakemake("--unlock")
    workspace.snakemake(*targets, config=config)
    assert (folder / "requests").read_text().split() == [Path(name).name for name in (first, second, second)]
    halve(workspace.work / targets[0])
    output = workspace.snakemake("results/demo/data/mnist.npz", config=config, succeeds=False)
    assert f"{targets[0]} cannot be used" in output and "Remove it" in output
    (workspace.work / targets[0]).unlink()
    workspace.snakemake(*targets, config=config)
    for name, target in zip((first, second), targets, strict=True):
        assert (workspace.work / target).read_bytes() == (folder / name).read_bytes()


def test_local_data_comes_before_the_network(workspace, served):
    config, folder = served
    workspace.environment["KNOWCLUST_DATA"] = str(folder)
    workspace.snakemake("results/demo/data/mnist.npz", config=config)
    assert not (workspace.work / "results" / "downloads").exists()


@pytest.mark.slow
def test_a_missing_data_set_says_how_to_go_on(workspace, served):
    config, folder = served
    (folder / "mnist" / "train-labels-idx1-ubyte.gz").unlink()
    output = workspace.snakemake("download", "--keep-going", config=config, succeeds=False)
    assert "mnist/train-labels-idx1-ubyte.gz" in output
    assert "without=[mnist]" in output

    workspace.snakemake("table_5_1", "--config", "without=[mnist]", config=config)
    lines = [" ".join(line.split()) for line in (workspace.results / "tables/table_5_1.md").read_text().splitlines()]
    assert all("not available" in line for line in lines if line.startswith("| MNIST"))
    assert any("(for Reuters) | SDAE+Kmeans | 1 | 0." in line for line in lines)


@pytest.mark.slow
def test_a_model_on_the_hub_is_a_download_unless_it_is_at_hand(workspace, tmp_path):
    def dry_run(target, model):
        config = {"also": {"beyond_features": ["cifar10_dinov2"]}, "only": ["beyond_features"]}
        config["datasets"] = {"cifar10_dinov2": {"options": {"model": model}}}
        return workspace.snakemake(target, "--dry-run", config=config)

    features = "results/demo/data/cifar10_dinov2.npz"
    for target in ("download", features):
        assert "rule download_model:" in dry_run(target, "some/name")
    (workspace.work / "my" / "folder").mkdir(parents=True)
    assert "download_model" not in dry_run(features, "my/folder")
    (tmp_path / "raw" / "models" / "some--name").mkdir(parents=True)
    workspace.environment["KNOWCLUST_DATA"] = str(tmp_path / "raw")
    output = dry_run(features, "some/name")
    assert "download_model" not in output
    assert str(tmp_path / "raw" / "models" / "some--name") in output


def test_no_download_is_queued(workspace):
    with (workspace.home / "Snakefile").open("a") as file:
        print('\nprint("local:", *workflow._localrules)', file=file)
    local = workspace.snakemake("download", "--dry-run").split("local:")[1].splitlines()[0].split()
    assert {"download_file", "download_model"} <= set(local)
    assert "extract_features" not in local
