# By name, this rubric is applied by rule, and a judge is asked only about the answers that the rules can't read.
description: Whether the final answer is the one in the answer key.
instructions: The reference is the answer key. Take it as right, and look only at the answer that the response ends on, not at its working.
needs: [reference]
items:
  - id: correct
    question: Does the response settle on one final answer, and is that the same as the reference? Leaving several answers open is not settling.
