"""The exercises of `opsconsole practice pyspy`: slow programs, and the judging of fixes."""
