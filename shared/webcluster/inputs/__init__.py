"""Turns what users have (files of links, search engines' replies) into a job's documents."""
