# An optical switch gives a ring of 8 chips three links each in place of one, and is dark for 1 ms meanwhile.
# An all-reduce of 8 MiB then takes 97.87 us, not 293.6, so the sixth repays the outage.
# Expect: /runs/0/rewiring/break_even_runs is 6 within 0.01 %
# Expect: /runs/0/time_s is 1.97867ms within 1 %
version: 1
platform:
  link_types: {optical: {bandwidth: 50GB/s}}
  devices: {chip: {kind: gpu, count: 8}}
  links: [{between: [chip, chip], type: optical, wiring: ring, count: 3}]
stack: ideal
events:
  - {link: [chip0, chip1], state: down, count: 2}
  - {link: [chip1, chip2], state: down, count: 2}
  - {link: [chip2, chip3], state: down, count: 2}
  - {link: [chip3, chip4], state: down, count: 2}
  - {link: [chip4, chip5], state: down, count: 2}
  - {link: [chip5, chip6], state: down, count: 2}
  - {link: [chip6, chip7], state: down, count: 2}
  - {link: [chip7, chip0], state: down, count: 2}
  - {link: [chip, chip], state: up, outage: 1ms}
workload: {kind: collective, op: all_reduce, size: 8MiB, repeats: 10}
