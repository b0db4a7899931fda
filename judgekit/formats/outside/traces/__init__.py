"""Traces of production traffic, as responses. One trace is one transcript."""

from judgekit.formats.outside.traces import langfuse, otlp

DIALECTS = (otlp.traces, langfuse.traces, langfuse.observations)
