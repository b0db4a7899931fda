"""The steps that several commands share: calling models, keeping a run, and writing its page and files for CI."""
