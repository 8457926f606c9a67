"""Trained networks: how they play without torch, their files, and those that we ship."""
