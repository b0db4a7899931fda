name: mtbench
about: Experts' votes on six models' answers to 80 two-turn questions
licence: CC BY 4.0
credit: Zheng et al. 2023 (LMSYS, arXiv:2306.05685); labelled by 58 expert annotators
caveat: The answers date from 2023 and are widely copied, so a recent judge may have seen them in training.
files:
  - path: human-00000-of-00001-25f4910818759289.parquet
    url: https://huggingface.co/datasets/lmsys/mt_bench_human_judgments/resolve/f7d2896d2cc5d80f8b55c2bbc722613555233c25/data/human-00000-of-00001-25f4910818759289.parquet
    sha256: 4877bc46a40929f4082c3c79593700fb897b1d6c7f4c473032694a01322f5769
local_copy:
  - path: human.jsonl
    sha256: 7ae1ff9ad4a01c30936342dd5494493da9a7fe6538265df1f4c04d44e76fa5f3
  - path: conversations.jsonl.gz
    sha256: 94e465a5d302324e2dbf1c5bc68d169a12a9c4d20f31f6fc0bfad03a3963ad5b
