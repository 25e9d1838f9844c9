"""Pretraining, SFT and GRPO, on the trainers of Transformers and TRL."""
