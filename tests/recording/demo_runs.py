"""Record the runs that the demo plays: python -m tests.recording.demo_runs [RECIPE]

Pictures are kept byte for byte. In text files, paths of this machine are cut to their last part,
and the journal and notes are given those files' new hashes; recording.json names them.
"""

import hashlib
import re
import shutil
import subprocess
import tempfile

import click

import assets
from console import catalog
from recipes.core.engine.recipe import Job
from recipes.core.system.files import save_state
from recipes.core.workspace.artifacts import Artifacts
from recipes.core.workspace.workspace import Workspace
from recipes.review.scoring import score
from recipes.tools.capture.ocr import Ocr
from tests.conftest import BUILT_IN
from tests.support.running import OPSCONSOLE

SIZE_LIMIT = 4_000_000
FOLDERS = re.compile(r"""(?<![\w.:/<*-])/(?:[\w.@+~-]+/)+(?=[\w.@+~-])""")
PRIVATE = re.compile(
    r"/(?:tmp|home|root|work|Users|var|private|opt|usr)/|passfile|password=|[?&]key=|profileURL"
)


def without_paths(text, root):
    return FOLDERS.sub("", text.replace(f"{root}/", "").replace(str(root), "."))


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def gather(job):
    """The recording's files by name, and the names of the results that had paths cut."""
    root = job.workspace.root
    origins = Artifacts(job.workspace).origins()
    if foreign := [name for name, origin in origins.items() if origin != "recorded"]:
        raise click.ClickException(f"The console did not write {', '.join(foreign)}.")
    inputs = [root / name for name in job.recipe.inputs] + sorted(root.glob("gt/*"))
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in inputs}
    new_hashes, cut = {}, []
    for name in origins:
        content = taken = (job.workspace.results / name).read_bytes()
        if not name.endswith(".png"):
            content = without_paths(taken.decode(), root).encode()
        if content != taken:
            new_hashes[sha256(taken)] = sha256(content)
            cut.append(name)
        files[f"results/{name}"] = content
    for path in [
        job.workspace.state_dir / "journal.jsonl",
        *job.workspace.state_dir.glob("notes/*.json"),
    ]:
        text = re.sub("[0-9a-f]{64}", lambda old: new_hashes.get(old[0], old[0]), path.read_text())
        files[path.relative_to(root).as_posix()] = without_paths(text, root).encode()
    return files, cut


def keep(job, target):
    """Put a finished workspace in `target`, unless it is unfit to ship."""
    if wanting := [each for each in score(job).criteria if each.status in ("fail", "partial")]:
        raise click.ClickException(f"The run is not finished: {wanting[0].reason}")
    files, cut = gather(job)
    words = {name: Ocr().read(data) for name, data in files.items() if name.endswith(".png")}
    for name, content in files.items():
        found = PRIVATE.search(words[name] if name in words else content.decode())
        if found and name not in job.recipe.inputs:
            raise click.ClickException(f"{name} shows {found[0]!r}, which is this machine's.")
    others = [path for path in target.parent.rglob("*") if not path.is_relative_to(target)]
    size = sum(map(len, [*files.values(), *words.values()]))
    size += sum(path.stat().st_size for path in others if path.is_file())
    if size >= SIZE_LIMIT:
        raise click.ClickException(f"The recordings would take {size:,} of {SIZE_LIMIT:,} bytes.")
    shutil.rmtree(target, ignore_errors=True)
    for name, content in files.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(content)
    ocr = {sha256(files[name]): text for name, text in words.items()}
    save_state(target / "recording.json", {"paths_cut_in": cut, "ocr": ocr})
    click.echo(f"Recorded {target}. The recordings take {size:,} bytes. Look at the pictures.")


@click.command(help=__doc__)
@click.argument("recipe", required=False, type=click.Choice(BUILT_IN))
@click.option("--from", "folder", type=click.Path(exists=True), help="A finished hands-free run.")
def main(recipe, folder):
    if folder and not recipe:
        raise click.UsageError("--from needs a RECIPE.")
    for name in [recipe] if recipe else BUILT_IN:
        place = folder or tempfile.mkdtemp(prefix="opsconsole-record-")
        if not folder:
            subprocess.run([OPSCONSOLE, "run", name, "-w", place, "--yes"], check=False)
        keep(Job(catalog.find(name), Workspace.at(place)), assets.path(f"demo/{name}"))
        if not folder:  # a run that was refused stays, to be mended and given to --from
            shutil.rmtree(place)


if __name__ == "__main__":
    main()
