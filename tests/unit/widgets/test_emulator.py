import random

from rich.style import Style

from widgets.terminal.emulator import Emulator


def strips(emulator):
    return emulator.strips(Style(), Style(reverse=True))


def rows(emulator):
    return [strip.text.rstrip() for strip in strips(emulator)]


def test_colours_wide_characters_and_the_cursor():
    emulator = Emulator(10, 2)
    for byte in "\x1b[31m雨\x1b[0m季x\x1b[1;3H".encode():
        emulator.feed(bytes([byte]))
    red, under_cursor, *_ = row = strips(emulator)[0]
    assert (red.text, red.style.color.number) == ("雨", 1)
    assert (under_cursor.text, under_cursor.style.reverse) == ("季", True)
    assert row.cell_length == 10


def test_the_alternate_screen_leaves_the_first_as_it_was():
    emulator = Emulator(10, 2)
    emulator.feed(b"shell\x1b[?1049h\x1b[Heditor")
    assert (rows(emulator), emulator.full_screen) == (["editor", ""], True)
    emulator.feed(b"\x1b[?1049l")
    assert rows(emulator) == ["shell", ""]


def test_a_lower_pane_keeps_the_prompt_and_the_history():
    emulator = Emulator(10, 4)
    emulator.feed(b"1\r\n2\r\n3\r\n$")
    emulator.resize(10, 2)
    assert rows(emulator) == ["3", "$"]
    emulator.scroll(-9)
    assert rows(emulator) == ["1", "2"]


def test_a_binary_file_can_be_printed():
    chance, emulator = random.Random(1), Emulator(40, 6)
    for _ in range(100):
        emulator.feed(chance.randbytes(300))
        emulator.resize(chance.randint(2, 60), height := chance.randint(1, 9))
        assert len(strips(emulator)) == height
