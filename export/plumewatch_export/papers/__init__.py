"""The five methods' published experiments, rerun beside their baselines. Every draw is seeded."""
