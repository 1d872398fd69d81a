from plumewatch.cli import main

main()
