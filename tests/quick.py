"""`opsconsole` with short dashboard windows, for tests that run the Postgres recipe many times."""

from console.main import main
from recipes.postgres import shots

WINDOW_S = 3

if __name__ == "__main__":
    shots.WINDOW_S = WINDOW_S
    main()
