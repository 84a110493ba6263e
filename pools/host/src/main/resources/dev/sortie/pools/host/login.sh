# Read by a login shell: runs $_s_login_command, and prints the environment between two marks. Whatever is exported here
# reaches tasks, apart from names that start with _s_.
# shellcheck shell=bash disable=SC2154

# Some profiles start PATH afresh. What the SSH session had on it is kept behind theirs.
IFS=:
for _s_dir in $_s_path; do [[ :$PATH: == *":$_s_dir:"* ]] || PATH=$PATH:$_s_dir; done
unset IFS

eval "$_s_login_command" </dev/null || exit
# A profile's functions, such as conda, are seldom exported.
eval "$(compgen -P 'export -f ' -A function)" 2>/dev/null
printf '\0%s\0' "$_s_mark"
env -0 && printf '%s\0' "$_s_mark"
