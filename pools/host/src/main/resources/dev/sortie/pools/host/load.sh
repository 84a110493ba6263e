# Prints how busy a machine is, for HostLoad.java. Each line starts with "load-".
# shellcheck shell=bash
sed -n 's/^cpu\([0-9 ]\)/load-cpu\1/p; s/^Mem\([TA]\)/load-Mem\1/p' /proc/stat /proc/meminfo 2>/dev/null
command -v nvidia-smi >/dev/null && nvidia-smi --query-gpu=uuid,utilization.gpu --format=csv,noheader,nounits 2>/dev/null |
  sed -n 's/^\([^,]*\), *\([0-9]*\)$/load-gpu \1 \2/p'
