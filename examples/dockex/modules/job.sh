# shellcheck shell=sh
# Reads the job's file, which is a module's first argument. Every name in these modules is used once.
job=$1

# value NAME: a parameter, or the path of an input or output.
value() { sed -n "s/.*\"$1\": *\"\{0,1\}\([^\",}]*\).*/\1/p" "$job"; }
