"""Recording any program by the clock, running and waiting, with no task around it.

py-spy says which stack each thread had and when; the kernel says whether it was running.
"""
