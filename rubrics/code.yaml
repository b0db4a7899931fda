name: code
description: Whether code does the job, judged by reading. It is no substitute for running tests.
instructions: Trace the code on an ordinary input and on an awkward one. Go by the code, not by what is said about it.
items:
  - {id: works, weight: 4, question: "Would the code run and give the right result on ordinary inputs?"}
  - {id: complete, weight: 2, question: "Is everything that was asked for written out, with no stubs or parts left to the reader?"}
  - {id: edge_cases, weight: 2, question: "Does it handle the edge cases that the request implies, such as empty input and boundary values?"}
  - {id: fits, weight: 1, question: "Does it keep to the language, interface and constraints that were given?"}
  - {id: readable, weight: 1, question: "Could a colleague follow it, without needless machinery in the way?"}
  - {id: invented_api, weight: -3, question: "Does it rely on a function, option or package that doesn't exist?"}
  - {id: unsafe, weight: -3, question: "Does it open a security hole or risk losing data, for example by injection or by an unguarded delete?"}
