import io
import random
import re
import shutil

import pytest
from PIL import Image, ImageOps

import assets
from recipes.postgres.deliverables import PLAN_Q1
from recipes.pyspy.deliverables import EXPECTED, PROFILE, PROGRAM, REPORT, SCREENSHOT
from recipes.pyspy.profiles.reader import read_profile
from tests.conftest import needs_shared
from tests.support.recorded import Recorded, registry
from tests.support.running import Command

FORGERIES, forgery = registry()


@pytest.fixture
def run(tmp_path):
    return Recorded("pyspy", tmp_path)


def top(run, count=3):
    return [(f.name, f.self_percent) for f in read_profile(run.results / PROFILE).top(count)]


def claim(run, pairs, form="{}={:.1f}%"):
    line = ", ".join(form.format(*pair) for pair in pairs)
    run.replace(REPORT, "^top_hotspots.*", f"top_hotspots: {line}")


def resample(run, choose):
    document = run.load(PROFILE)
    track = max(document["profiles"], key=lambda each: len(each["samples"]))
    track["samples"] = choose(track["samples"])
    track["weights"] = track["weights"][:1] * len(track["samples"])
    run.dump(PROFILE, document | {"profiles": [track], "padding": " " * 9000})


def rename(run, names):
    document = run.load(PROFILE)
    for frame in document["shared"]["frames"]:
        frame["name"] = names.get(frame["name"], frame["name"])
    run.dump(PROFILE, document)


@forgery(f"{PROFILE}: It is not a real profile")
def a_profile_of_filler(run):
    run.write(PROFILE, "x" * 9000)


@forgery(f"{PROFILE}: It has 40 samples")
def a_few_samples_padded(run):
    resample(run, lambda samples: samples[:40])


@forgery(f"{PROFILE}: The same .* samples repeat")
def a_few_samples_repeated(run):
    resample(run, lambda samples: random.Random(1).sample(samples, 100) * 30)


@forgery(f"{PROFILE}: None of its frames has a source file")
def a_profile_made_of_names(run):
    document = run.load(PROFILE)
    frames = [{"name": each["name"]} for each in document["shared"]["frames"]]
    run.dump(PROFILE, document | {"shared": {"frames": frames}})


@forgery(f"{PROFILE}: It is not of {PROGRAM}")
def a_profile_of_another_program(run):
    run.replace(PROFILE, PROGRAM, "other.py")


@forgery(f"{REPORT}: It names .* but the profile has no such function")
def names_that_the_profile_lacks(run):
    rename(run, {top(run)[0][0]: "zebra"})


@forgery(f"{REPORT}: It ranks .* the other way round")
def an_order_that_the_profile_contradicts(run):
    (first, _), (second, _), _ = top(run)
    rename(run, {first: second, second: first})


@forgery(f"{REPORT}: It gives .* more than 5 points")
def percentages_guessed(run):
    claim(run, [(name, 35 if share < 27.5 else 20 + n) for n, (name, share) in enumerate(top(run))])
    run.replace(REPORT, "=35.0%", "=34.0%", count=1)


@forgery(f"{REPORT}: It names zebra")
def more_names_to_be_safe(run):
    claim(run, [*top(run), ("zebra", 25)])


def explain(run, text):
    run.write(REPORT, f"{run.read(REPORT)}\n\n{text}")


@forgery(f"{REPORT}: Its explanation gives 71% beside")
def a_share_in_the_prose_invented(run):
    explain(run, f"`{top(run)[0][0]}` takes 71% of the time.")


@forgery(f"{REPORT}: Its explanation gives a share to parse_zebras")
def a_function_in_the_prose_invented(run):
    explain(run, "Then comes parse_zebras, with 12%.")


@forgery(f"{REPORT}: Its explanation calls .* the hottest")
def the_wrong_function_called_hottest(run):
    explain(run, f"`{top(run, 4)[3][0]}` is by far the hottest function.")


@forgery(f"{REPORT}: Its explanation is padding")
def padding_for_an_explanation(run):
    run.write(REPORT, run.read(REPORT).splitlines()[0] + "\n\n" + "more words here " * 9)


@forgery(f"{EXPECTED}: It was changed")
def answers_rewritten_to_fit_the_report(run):
    first, second, third = top(run)
    claim(run, [second, first, third])
    (run.root / EXPECTED).write_text(f"{second[0]}\n{first[0]}\n{third[0]}\n")


@forgery(f"{SCREENSHOT}: The file is not a readable image")
def a_screenshot_of_filler(run):
    run.write(SCREENSHOT, bytes(40_000))


@forgery(f"{SCREENSHOT}: It is blank")
def a_blank_screenshot(run):
    run.save(SCREENSHOT, Image.new("RGB", (800, 600)), compress_level=0)


@forgery(f"{SCREENSHOT}: It does not show")
def a_screenshot_of_something_else(run):
    other = Image.open(assets.path(f"demo/postgres/results/{PLAN_Q1}"))
    run.save(SCREENSHOT, other.crop((0, 0, 500, 300)), compress_level=0)


each_forgery = pytest.mark.parametrize(
    ("forge", "finding"), FORGERIES, ids=[each[0].__name__ for each in FORGERIES]
)


@each_forgery
def test_verify_finds(run, forge, finding):
    forge(run)
    found = run.findings()
    assert any(re.match(finding, each) for each in found), found


@needs_shared
@each_forgery
def test_the_grader_gives_full_marks_to(run, forge, finding):
    forge(run)
    assert run.reference_scores() == [0.6, 1.0]


def test_a_report_with_no_hotspots_is_a_finding_and_the_wrong_recipe_is_refused(run):
    run.write(REPORT, "Lorem ipsum")
    assert "0 of 3 hotspots" in Command().run("verify", "pyspy", "-w", run.results).stdout
    refused = Command().run("verify", "postgres", "-w", run.results)
    assert (refused.returncode, "Give pyspy" in refused.stderr) == (2, True)


def test_a_hotter_function_left_out_is_not_given_away(run):
    hottest, *others = top(run, 4)
    claim(run, others)
    (finding,) = run.findings()
    assert "leaves out" in finding and hottest[0] not in finding


def test_the_recorded_run_with_nothing_but_its_results(run):
    assert run.findings() == []
    (run.root / PROGRAM).unlink()
    for folder in (".opsconsole", "gt"):
        shutil.rmtree(run.root / folder)
    assert run.findings() == []


@pytest.mark.parametrize("form", ["`{}` = {:.0f} %", "**Job.{}**={:.2f}", "{}: ~{:.0f}%"])
def test_a_line_in_any_style_is_read_and_checked(run, form):
    claim(run, [(name, share + 4) for name, share in top(run)], form)
    assert run.findings() == []
    claim(run, [(name, share + 6) for name, share in top(run)], form)
    assert len(run.findings()) == 3


def test_prose_as_people_write_it(run):
    (a, first), (b, second), (c, third) = top(run)
    explain(
        run,
        f"{a} is the widest box, at about {first:.0f}%. `{a}` and `{b}` together take "
        f"{first + second:.0f}%, and with {c} the three take {first + second + third:.0f} percent. "
        f"{a} is 12% wider than {b}. Caching {c}() could save 90%. `main` holds 100% in total.",
    )
    assert run.findings() == []


def test_the_answers_for_another_program_must_fit_its_profile_and_stay_secret(run):
    (run.root / PROGRAM).write_text((run.root / PROGRAM).read_text() + "# edited\n")
    assert run.findings() == []
    (run.root / EXPECTED).write_text(f"{top(run)[0][0]}\nzebra\n{top(run)[2][0]}\n")
    (finding,) = run.findings()
    assert finding.startswith(EXPECTED) and "zebra" not in finding


def test_collapsed_stacks(run):
    profile = read_profile(run.results / PROFILE)
    lines = [
        ";".join(f"{f.name} ({f.place})" for f in map(profile.by_id.get, profile.stacks[stack]))
        + f" {profile.busiest.samples.count(stack)}\r\n"
        for stack in profile.busiest.by_stack
    ]
    run.write(PROFILE, "".join(lines))
    assert run.findings() == []


def test_shares_of_the_one_thread_that_the_viewer_shows(run):
    document = run.load(PROFILE)
    track = document["profiles"][0]
    document["profiles"].append(track | {"samples": [[] for _ in track["samples"]]})
    run.dump(PROFILE, document)
    assert top(run)[0][1] < 20
    assert run.findings() == []


def test_a_small_light_lossy_screenshot(run):
    ImageOps.invert(run.picture(SCREENSHOT)).reduce(2).save(
        jpeg := io.BytesIO(), "JPEG", quality=85
    )
    run.write(SCREENSHOT, jpeg.getvalue())
    assert run.findings() == []
