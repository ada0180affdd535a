#!/usr/bin/env bash
# Times the workloads of docs/performance.md, or those whose names match the pattern given. The pattern
# "large" instead compares each kind of large job with a slower method.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_packages jq time
build icsim engine_tests
pattern=${1:-.}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$repository/scripts/bench"

# Sets seconds and mebibytes, and leaves the result in $scratch/$1. A short run is the mean of twenty.
measure() {
  local result=$scratch/$1 repeats user system kibibytes
  shift
  for repeats in 1 20; do
    seq "$repeats" | /usr/bin/time -f '%U %S %M' -o "$scratch/usage" \
      xargs -I @ "$build_folder/icsim" "$@" --json | jq -s '.[0]' >"$result"
    read -r user system kibibytes <"$scratch/usage"
    seconds=$(jq -n "($user + $system) / $repeats * 1000 | round / 1000")
    [[ $(jq -n "$seconds < 0.3") == true ]] || break
  done
  mebibytes=$((kibibytes / 1024))
}

row() { printf '%-26s %7s %5s %14s %10s %9s %8s\n' "$@"; }

# NAME, "compare" to run --exact too or else "alone", then icsim's arguments.
bench() {
  local name=$1 mode=$2 exact_seconds=- error=- seconds mebibytes
  shift 2
  [[ $name =~ $pattern ]] || return 0
  if [[ $mode == compare ]]; then
    measure exact "$@" --exact
    exact_seconds=$seconds
  fi
  measure result "$@"
  if [[ $mode == compare ]]; then
    error=$(jq -rs '(.[0].runs[0].time_s / .[1].runs[0].time_s - 1) * 1e5 | round / 1e3' "$scratch/result" "$scratch/exact")
  fi
  row "$name" "$seconds" "$mebibytes" "$(jq .runs[0].engine.packet_hops "$scratch/result")" \
    "$(jq .runs[0].engine.events "$scratch/result")" "$exact_seconds" "$error"
}

# The pairs that htsim was timed on, if they are at hand; otherwise a permutation of our own.
permutation() {
  local hosts=$1 ports=$2 size=$3 pairs=$repository/../shared/benchmarks/permutation_$1.csv
  local workload="{kind: traffic, pattern: permutation, size: $size}"
  if [[ -f $pairs ]]; then
    workload="{kind: transfers, transfers: [$(awk -F, -v size="$size" \
      'NR > 1 {printf "{from: gpu%d, to: gpu%d, size: %s},", $1, $2, size}' "$pairs")]}"
  fi
  bench "permutation_${hosts}_exact" alone fat_tree.yaml --exact --set "nodes=$hosts" \
    --set "platform.cluster.network.ports=$ports" --set "workload=$workload"
}

# Sizes from 0 to 2 MiB, by a generator that is the same in every awk.
awk 'BEGIN { for (cell = 1; cell <= 4096; cell++) {
  state = (state * 75 + 74) % 65537; printf "%d%s", state * 32, cell % 64 ? "," : "\n" } }' >"$scratch/matrix.csv"

# 120 flows of 20 to 80 MB between 54 GPUs, which start within 2 ms. The argument seeds the generator.
staggered_flows() {
  awk -v state="$1" 'function draw(range) { state = (state * 75 + 74) % 65537; return state % range }
    BEGIN { for (flow = 0; flow < 120; flow++) { from = draw(54); to = (from + 1 + draw(53)) % 54; size = 20 + draw(61)
      printf "{from: gpu%d, to: gpu%d, size: %dMB, at: %dus},", from, to, size, draw(2000) } }'
}

row workload 'CPU s' MiB 'packet hops' events 'exact s' 'error %'
bench start_up alone fat_tree.yaml --set nodes=2 --set workload.size=1
permutation 128 8 20MB
permutation 1024 16 2MB
for seed in 0 1 2 3 4; do
  bench "staggered_120_$seed" compare fat_tree.yaml --set nodes=54 --set platform.cluster.network.ports=6 \
    --set "workload={kind: transfers, transfers: [$(staggered_flows "$seed")]}"
done
bench ring_1024 alone one_switch.yaml
bench all_to_all_1024 alone one_switch.yaml --set workload.op=all_to_all
bench hgx_1GiB alone hgx.yaml --set workload.size=1GiB
bench hgx_64GiB alone hgx.yaml --set workload.size=64GiB
bench hgx_4GiB compare hgx.yaml
bench hgx_4GiB_half_bdp compare hgx.yaml --set platform.link_types.nvlink.buffer=0.5xBDP
bench uneven_skew compare hgx.yaml --set nodes=8 --set 'workload={kind: collective, op: all_to_all, size: 64MiB, skew: 1}'
bench uneven_random compare hgx.yaml --set nodes=8 --set "workload={kind: collective, op: all_to_all, matrix: $scratch/matrix.csv}"
bench ring_16384 alone hgx.yaml --set nodes=2048 --set workload.size=1GiB
for nodes in 64 128 129 300 640; do
  bench "nccl_${nodes}_nodes" alone hgx.yaml --set stack=nccl --set "nodes=$nodes" --set workload.size=1GiB
done
bench nccl_nvl72 alone hgx.yaml --set stack=nccl --set platform=gb200_nvl72 --set nodes=18 --set workload.size=8GiB
all_to_all=(hgx.yaml --set stack=nccl --set workload.op=all_to_all --set workload.size=1GiB)
slow_link='events=[{link: [nic3, leaf3], speed: 0.5}]'
bench rails_1024 alone "${all_to_all[@]}" --set nodes=128
bench rails_1024_hashed alone "${all_to_all[@]}" --set nodes=128 --set platform.cluster.network.switch.multipath=hash
bench rails_16384_slow_link alone "${all_to_all[@]}" --set nodes=2048 --set "$slow_link"
bench rails_16384_slow_ideal alone "${all_to_all[@]}" --set nodes=2048 --set "$slow_link" --set stack=ideal
bench decode_tp8 alone "$repository/scenarios/hgx_h100_tp8.yaml"
bench deepseek_ep64 alone "$repository/scenarios/deepseek_v3_ep64.yaml"
bench deepseek_ep256 alone deepseek_ep256.yaml
bench hot_expert_prefill alone hot_expert_prefill.yaml
bench uniform_640 alone hgx.yaml --set nodes=8 --set 'workload={kind: traffic, pattern: uniform, size: 16MiB, messages: 10}'
for requests in 100000 1000000; do
  bench "serving_$requests" alone serving.yaml --set "workload.requests.count=$requests"
done
bench serving_disaggregated alone disaggregated.yaml
if [[ trace_1GB =~ $pattern ]]; then
  awk -f long_trace.awk >"$scratch/trace.json"
  bench trace_1GB alone "$scratch/trace.json" --set platform=hgx_h100
fi
training=$repository/scenarios/llama_70b_training.yaml
bench training_64 alone "$training"
bench training_64_slow_link alone "$training" --set 'events=[{at: 7s, link: [gpu0, nvswitch1], speed: 0.5}]'
bench training_64_slow_gpu alone "$training" --set 'events=[{at: 7s, gpu: gpu0, speed: 0.5}]'
bench training_64_long alone "$training" --set workload.batch=1280
bench training_64_twice alone two_jobs.yaml
bench deepseek_training alone deepseek_training.yaml
bench training_16384 alone llama_405b_training.yaml --out "$scratch/files"
bench training_16384_faults alone llama_405b_training.yaml --out "$scratch/files" \
  --set 'events=[{gpu: gpu5000, speed: 0.8}, {at: 3s, link: [leaf9, spine3], state: down}]'
bench training_131072 alone llama_405b_training.yaml --out "$scratch/files" --set nodes=16384 \
  --set platform.cluster.network.ports=128 --set workload.parallel.dp=1024 --set workload.batch=16384
if [[ $pattern == large ]]; then
  "$build_folder/tests/engine_tests" --test-suite=large --no-skip | grep -E ' cases; |ERROR|Status'
fi
if [[ accuracy =~ $pattern ]]; then
  # The figures are wanted here, whether or not they meet the tests' bounds.
  { ICSIM_SEEDS=600 "$build_folder/tests/engine_tests" --source-file='*accuracy*,*chain_test*' || true; } | grep ' cases; '
fi
