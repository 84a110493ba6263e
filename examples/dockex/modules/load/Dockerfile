FROM busybox:1.37
COPY modules/job.sh modules/load/load.sh /module/
ENTRYPOINT ["sh", "/module/load.sh"]
