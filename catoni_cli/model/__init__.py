"""The small types that every other layer shares.

A question is made of a quantity (what is estimated), a sampling (how rows become independent
units), assumptions, a level (the failure probability eps) and perhaps a gate (a pass/fail
test). Its answer is a confidence interval, a plan, a threshold or an alarm. Nothing here reads
data or chooses a method.
"""
