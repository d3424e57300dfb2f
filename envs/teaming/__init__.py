"""A red lead and its wingmen against one better blue aircraft (Xiong et al., 2025)."""
