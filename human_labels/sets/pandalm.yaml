name: pandalm
about: Three labels on each of 999 short pairs from five 7B models
licence: Apache-2.0
credit: Wang et al. 2024 (arXiv:2306.05087); labelled by three annotators
caveat: The authors removed pairs on which annotators diverged, so human-human agreement is unusually high.
files:
  - path: testset-v1.json
    url: https://raw.githubusercontent.com/WeOpenML/PandaLM/3871806e72b4/data/testset-v1.json
    sha256: cc154f9067c7382d7ea86f8f246511a5e1ac87e1fddd845c5938d789505b07a4
