"""What both kinds of learner compute with: devices, threads, generators and Adam."""
