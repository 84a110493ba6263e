# yaml-language-server: $schema=../../docs/sortie.schema.json
# Needs LAMMPS as `lmp` (Debian: apt install lammps). Each log comes back into its own folder.
name: lammps
steps:
  melt:
    folders: cases/*
    inputs: [in.melt]
    # Two starts of Open MPI that share a temporary folder can fail as they race to fill it.
    run: TMPDIR=$PWD lmp -in in.melt -var metrics "$SORTIE_METRICS"
    outputs: [log.lammps]
    check: grep -q '^Total wall time' log.lammps
    resources: {cpus: 1, time: 10m}
