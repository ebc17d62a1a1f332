"""Lights, materials and photographs of balls, made on the fly."""
