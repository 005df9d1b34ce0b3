from mtrain.cli.main import main

main()
