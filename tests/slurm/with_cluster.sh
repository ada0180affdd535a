#!/usr/bin/env bash
# Runs a command beside a private one-node Slurm cluster on 127.0.0.1, which ends with it.
set -euo pipefail
PATH=$PATH:/usr/sbin
folder=$(mktemp -d)
export SLURM_CONF=$folder/slurm.conf
daemons=()

stop() {
  scancel --me 2>/dev/null || true
  # A task that is still starting or ending would wait for the controller for good.
  local deadline=$((SECONDS + 20))
  while [[ -n $(squeue --noheader 2>/dev/null) ]] && ((SECONDS < deadline)); do sleep 0.2; done
  ((${#daemons[@]} == 0)) || kill -KILL "${daemons[@]}" 2>/dev/null || true
  wait 2>/dev/null
  rm -rf "$folder"
}
trap stop EXIT

port=$((20000 + RANDOM % 10000))
mkdir "$folder/state" "$folder/spool"
cat >"$SLURM_CONF" <<CONF
ClusterName=icsim
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
NodeName=worker NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=8
PartitionName=main Nodes=worker Default=YES State=UP
PartitionName=study Nodes=worker State=UP
CONF

slurmctld -D >"$folder/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D -N worker >"$folder/slurmd.log" 2>&1 &
daemons+=($!)
deadline=$((SECONDS + 60))
until [[ $(sinfo --noheader --format=%T --partition=main 2>/dev/null) == idle ]]; do
  if ((SECONDS > deadline)); then
    echo "Slurm did not start:" >&2
    cat "$folder"/*.log >&2
    exit 1
  fi
  sleep 0.5
done
"$@"
