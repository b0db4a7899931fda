"""Other tools' files, read as they are. The first dialect whose keys a file has is used."""

from judgekit.formats.outside import alpacaeval, arena, arena_hard, llmbar, mtbench, wildbench

PROMPTS = (mtbench.questions, wildbench.tasks)
RESPONSES = (
    alpacaeval.outputs,
    arena_hard.answers,
    mtbench.answers,
    mtbench.conversations,
    wildbench.outputs,
)
GRADES = (wildbench.marks, mtbench.marks)
VOTES = (
    alpacaeval.annotations,
    arena.battles,
    arena.battles_with_counts,
    arena_hard.judgments,
    llmbar.results,
    mtbench.judgments,
    wildbench.batch_results,
    wildbench.results,
)
