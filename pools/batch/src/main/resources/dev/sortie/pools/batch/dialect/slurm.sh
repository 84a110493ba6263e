# What Slurm.java needs around Slurm's commands.
# shellcheck shell=bash

# yield OPTIONS NAME...: unsets these variables of sbatch if job.sh has one of the options.
yield() {
  local name
  grep -Eq "^#SBATCH(.*[[:space:]])?($1)" job.sh || return 0
  for name in "${@:2}"; do unset "SBATCH_$name"; done
}

# Sbatch prefers its variables, which a login profile may set, to the script's directives. They still fill the gaps.
prefer_directives() {
  unset SBATCH_{JOB_NAME,OUTPUT,ERROR,REQUEUE,WAIT,ARRAY_INX}
  yield '-A|--account' ACCOUNT
  yield '-p|--partition' PARTITION
  yield '-q|--qos' QOS
  yield '-t|--time[=[:space:]]' TIMELIMIT
  yield '-C|--constraint' CONSTRAINT
  yield '--reservation' RESERVATION
  yield '--mem(-per-[cg]pu)?[=[:space:]]' MEM_PER_{NODE,CPU,GPU}
  yield '-G|--gpus|--gres[=[:space:]]' GRES GPUS GPUS_PER_{NODE,TASK}
}

# Prints "usable|PARTITIONS|CPUS|USABLE" for each kind of node that keeps CPUs for its system, which sinfo counts all the same.
print_usable_cpus() {
  scontrol -a -o show node 2>/dev/null | awk '/CoreSpecCount=|CPUSpecList=/ {
    split("", is)
    for (i = 1; i <= NF; i++) { split($i, pair, "="); is[pair[1]] = pair[2] }
    print "usable|" is["Partitions"] "|" is["CPUTot"] "|" ("CPUEfctv" in is ? is["CPUEfctv"] : is["CPUTot"] - is["CoreSpecCount"] * is["ThreadsPerCore"])
  }' | sort -u
}
