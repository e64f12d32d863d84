# Any Debian-like image with Python 3.11 or later will do as BASE.
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
COPY constraints.txt pyproject.toml README.md /source/
COPY service /source/service
RUN python3 -m venv --without-pip /opt/stickbreaker \
 && python3 -m pip --python /opt/stickbreaker/bin/python install --no-cache-dir \
      --constraint /source/constraints.txt /source \
 && cd /opt/stickbreaker/lib/python3*/site-packages \
 && rm -rf numba/tests pyarrow/include pyarrow/tests scipy/*/tests numpy/*/tests

FROM ${BASE}
# Kernels are compiled for a level of the instruction set, not for the builder's own CPU, so that no
# host compiles them again. x86-64-v3 needs AVX2; use x86-64-v2 for older hosts, and generic on Arm.
ARG CPU=x86-64-v3
# Nothing is written but to /dev/shm, which stays writable when the root file system is read-only.
ENV PATH=/opt/stickbreaker/bin:$PATH \
    NUMBA_CACHE_DIR=/opt/kernels NUMBA_CPU_NAME=${CPU} NUMBA_CPU_FEATURES="" \
    TMPDIR=/dev/shm MPLCONFIGDIR=/dev/shm/matplotlib \
    STICKBREAKER_HOST=0.0.0.0
COPY --from=build /opt/stickbreaker /opt/stickbreaker
RUN python -c "import stickbreaker.web.app as app; app.compile_everything()" && chmod -R a+rX /opt/kernels
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD ["python", "-c", "import os, urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:%s/health' % os.environ.get('STICKBREAKER_PORT', 8000))"]
CMD ["stickbreaker", "serve"]
