FROM busybox:1.37
COPY modules/job.sh modules/classifiers/neighbour/neighbour.sh /module/
ENTRYPOINT ["sh", "/module/neighbour.sh"]
