#!/bin/bash
# A sweep on a SLURM cluster. This script has not been run on one: adapt it to yours.
# Submit it from a checkout, with the environment active on a disk that every node sees.
#SBATCH --ntasks=16
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=2G
#SBATCH --time=01:00:00
set -euo pipefail

address="tcp://$(hostname):8786"
dask scheduler --host "$address" --no-dashboard --dashboard-address 127.0.0.1:0 &
srun --overlap dask worker "$address" --nthreads 1 --no-dashboard --dashboard-address 127.0.0.1:0 &
trap 'kill $(jobs -p)' EXIT

python -m common.sweep tetris --grid discount=0.98,0.99,0.995 --seeds 5 --scheduler "$address"
