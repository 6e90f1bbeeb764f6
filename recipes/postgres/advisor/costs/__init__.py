"""What indexes cost: slower writes, a limit on long values, and existing ones that are idle."""
