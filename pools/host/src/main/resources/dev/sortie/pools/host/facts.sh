# Describes a machine, from its work folder, for HostFacts.java. Each line starts with what it is about. A submission waits
# for this, so it starts few programs. $home_id is a file in the server's home, and $tools lists what the runner needs.
# shellcheck shell=bash disable=SC2154

[[ -w $home_id ]] && echo home
for tool in "${tools[@]}"; do command -v "$tool" >/dev/null || echo "missing $tool"; done
[[ -w . ]] || { echo "$PWD: Permission denied"; exit 1; }

said=$(sed -n 's/^Cpus_allowed_list:./cores /p; s/^MemTotal: *\([0-9]*\).*/memory \1/p' /proc/self/status /proc/meminfo 2>/dev/null)
echo "$said"
[[ $said == *cores* ]] || echo "cores 0-$(($(getconf _NPROCESSORS_ONLN) - 1))"
[[ $said == *memory* ]] || echo "memory $(($(sysctl -n hw.memsize) / 1024))"
said=$(df -Pk .)
echo "disk ${said##*$'\n'}"

command -v nvidia-smi >/dev/null || exit 0
said=$(nvidia-smi -L 2>&1) || { echo "broken ${said%%$'\n'*}"; exit 0; }
echo "$said"
nvidia-smi --query-gpu=uuid,memory.total,memory.free --format=csv,noheader,nounits 2>/dev/null
exit 0
