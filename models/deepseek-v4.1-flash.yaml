# Given by its checkpoint's byte counts, which are taken as stated and not derived from a shape.
version: 1
name: DeepSeek-V4.1-Flash
layers: 40
hidden: 5120
experts: {count: 384, per_token: 6}
tables: {size: 203073076240, rows_per_token: 48, row: 264}
totals:
  copied: 9531704768
  copied_read: 8207877568
  expert: 18800640
  context: 200000
  kv: 180703360
  kv_read: 46763136
  flops: 40113676288
