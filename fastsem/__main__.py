from fastsem.cli import main

main(prog_name="fastsem")
