name: llmbar
about: 238 pairs in which one answer follows the instruction and the other only looks good
licence: MIT
credit: Zeng et al. 2024 (arXiv:2310.07641), who supplied the gold labels
caveat: There is one label for each pair, so there is no human-human agreement to compare with.
files:
  - path: Natural/dataset.json
    url: https://raw.githubusercontent.com/princeton-nlp/LLMBar/900616bff90b6c6c8e1681f7d079250637c55992/Dataset/LLMBar/Natural/dataset.json
    sha256: f7127b7aa78104cb8e03a2b1b3ac0077e95b125714dd441a8ee63666145a3375
  - path: Adversarial/GPTInst/dataset.json
    url: https://raw.githubusercontent.com/princeton-nlp/LLMBar/900616bff90b6c6c8e1681f7d079250637c55992/Dataset/LLMBar/Adversarial/GPTInst/dataset.json
    sha256: 1002425f73c2cf54b6e6de99bce3f6c60fa2a17d13194772e37d7481c1351d42
  - path: Adversarial/Manual/dataset.json
    url: https://raw.githubusercontent.com/princeton-nlp/LLMBar/900616bff90b6c6c8e1681f7d079250637c55992/Dataset/LLMBar/Adversarial/Manual/dataset.json
    sha256: 0d9598769a39cdbbd265778c37e49939d41d5f76dcfb17bd75dcfa07516d3837
