FROM busybox:1.37
COPY modules/job.sh modules/features/features.sh /module/
ENTRYPOINT ["sh", "/module/features.sh"]
