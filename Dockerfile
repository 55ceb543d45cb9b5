FROM python:3.13-slim

# A named volume takes its owner from the image's folder, so that is made for the user here.
ENV HF_HOME=/var/cache/webcluster \
    PYTHONUNBUFFERED=1
RUN useradd --uid 10001 --create-home webcluster \
    && install --directory --owner webcluster --group webcluster "$HF_HOME"

WORKDIR /usr/src/webcluster
COPY . .
RUN pip install --no-cache-dir -c constraints.txt .

USER 10001
WORKDIR /home/webcluster
# With --build-arg FETCH_MODELS=yes the image holds the language models, and its workers need no model hub.
ARG FETCH_MODELS=no
RUN if [ "$FETCH_MODELS" = yes ]; then webcluster models; fi
EXPOSE 8000
CMD ["webcluster", "serve", "--host", "0.0.0.0"]
