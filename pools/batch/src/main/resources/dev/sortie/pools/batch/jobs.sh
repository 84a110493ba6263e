# The jobs' folders in a pool's folder on the cluster. allocation.sh describes the files in them.
# shellcheck shell=bash

# list_jobs QUEUE_START: prints for each job its name, whether its queue's name starts so, its packing and the scheduler's
# reply, with tabs between and a zero byte after. A folder without a packing was never submitted.
list_jobs() {
  local job
  for job in jobs/sortie-*; do
    if [[ -s $job/packing ]]; then
      printf '%s\t%s\t%s\t%s\0' "${job#*/}" "$(grep -c " queue/$1" "$job/job.sh")" "$(<"$job/packing")" "$(cat "$job/submitted" 2>/dev/null)"
    else
      rm -rf "$job"
    fi
  done
}

# submit_job FOLDER SCRIPT PACKING COMMAND: the reply is kept, in case it is lost on its way to the server.
submit_job() {
  mkdir -p "$1" && cd "$1" && printf %s "$2" >job.sh && printf '%s\n' "$3" >packing || exit
  eval "$4" 2>&1 | tee submitted
}

# leave_note JOB NAME
leave_note() {
  : >"jobs/$1/$2"
}

# last_output JOB
last_output() {
  tail -n 5 "jobs/$1/output" 2>/dev/null
  return 0
}
