# Writes a gigabyte of one rank of eight in the PyTorch profiler's form. Each kernel has its launch, its flow events
# and two host operators, and every hundredth is an all-reduce.
function event(category, name, thread, start, duration, arguments) {
  text = sprintf("  {\n    \"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": 0, \"tid\": %d,\n" \
                 "    \"ts\": %.3f, \"dur\": %.3f,\n    \"args\": {\n      %s\n    }\n  },\n",
                 category, name, thread, 4e12 + start, duration, arguments)
  printf "%s", text
  bytes += length(text)
}
BEGIN {
  print "{\"distributedInfo\": {\"rank\": 0, \"world_size\": 8}, \"traceEvents\": ["
  shapes = "\"Input type\": [\"c10::BFloat16\", \"c10::BFloat16\"], \"Input Dims\": [[4096, 8192], [8192, 1024]]"
  for (kernel = 0; bytes < 1e9; kernel++) {
    now = kernel * 50
    ids = sprintf("\"External id\": %d, \"correlation\": %d", kernel, kernel)
    event("cpu_op", "aten::linear", 1, now, 30, shapes ", \"Ev Idx\": " 2 * kernel)
    event("cpu_op", "aten::mm", 1, now + 1, 28, shapes ", \"Ev Idx\": " 2 * kernel + 1)
    event("cuda_runtime", "cudaLaunchKernel", 1, now + 10, 5, ids)
    for (end = 0; end < 2; end++) event("ac2g", "ac2g", 1, now + 10, 0, "\"id\": " kernel)
    arguments = ids ", \"stream\": 7, \"registers per thread\": 168, \"grid\": [132, 1, 1], \"block\": [384, 1, 1]"
    if (kernel % 100 < 99) {
      event("kernel", "void gemm_" kernel % 40 "<128, 256, 64>(Params)", 7, now + 200, 49, arguments)
    } else {
      event("kernel", "ncclDevKernel_AllReduce_Sum_bf16_RING_LL", 7, now + 200, 49, arguments \
            ", \"Collective name\": \"allreduce\", \"In msg nelems\": 2097152, \"dtype\": \"BFloat16\", \"Group size\": 8")
    }
  }
  print "  {\"ph\": \"i\", \"name\": \"Record Window End\"}\n]}"
}
