"""All that writes a study: requests, units of work, jobs and Dask."""
