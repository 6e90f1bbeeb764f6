import json
import re
from pathlib import Path

from textual.binding import Binding

from recipes.core.system import keys, paths
from widgets.common.keys import bindings

ROOT = Path(__file__).parents[3]
SOURCE = "\n".join(
    file.read_text()
    for package in ("console", "widgets", "recipes")
    for file in (ROOT / package).rglob("*.py")
)
OWNERS = {key.owner for key in keys.table()}


def test_every_id_of_the_first_release_is_bound_to_the_same_keys():
    released = json.loads(Path(__file__).with_name("keys_of_0.1.0.json").read_text())
    bound = {
        (each.id, each.key) for owner in OWNERS for each in Binding.make_bindings(bindings(owner))
    }
    assert {(id, key) for id, names in released.items() for key in names.split(",")} <= bound


def test_the_table_and_the_code_name_the_same_owners_and_ids():
    assert set(re.findall(r'BINDINGS = bindings\("(\w+)"\)', SOURCE)) == OWNERS
    assert set(re.findall(r"""key_name\(["']([\w.]+)["']\)""", SOURCE)) <= set(keys.defaults())


def test_a_message_names_the_rebound_key(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "settings_file", lambda: tmp_path / "settings.toml")
    paths.settings_file().write_text('[keys]\nconsole.judge = "f7, J"')
    assert (keys.key_name("console.judge"), keys.key_name("console.cancel")) == ("f7", "esc")


def test_mistakes_are_found_for_every_screen():
    assert list(keys.mistakes({"files.edit": "E", "flame.back": "escape,B"})) == []
    assert list(keys.mistakes({"files.edti": "E", "zzz": "z", "judge.ask": "x"})) == [
        "no key is named files.edti. Did you mean files.edit?",
        "no key is named zzz.",
        "judge.discard has lost its key to judge.ask.",
    ]
