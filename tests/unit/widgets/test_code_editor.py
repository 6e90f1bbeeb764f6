from textual import events
from textual.app import App

from widgets.common.code_editor import CodeEditor


async def test_keys_that_arrive_together_keep_their_order():
    app, editor = App(), CodeEditor("one\ntwo")
    async with app.run_test() as pilot:
        await app.mount(editor)
        app.screen.set_focus(editor)
        for key in ("down", "end", "a", "b", "backspace", "c"):
            app.post_message(events.Key(key, key if len(key) == 1 else None))
        while "c" not in editor.text:
            await pilot.pause()
        assert editor.text == "one\ntwoac"
