import sys
import traceback

from mtrain.system import collect_garbage_seldom


def main() -> None:
    collect_garbage_seldom()
    try:
        from mtrain.cli.main import main as run

        run()  # it imports the command's own modules
    except ImportError:  # Python would exit with 1, which means a failed gate
        traceback.print_exc()
        print("Error: mtrain's installation is broken. Install it again.", file=sys.stderr)
        sys.exit(3)


if __name__ == "__main__":
    main()
