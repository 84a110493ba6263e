FROM busybox:1.37
COPY modules/job.sh modules/classifiers/threshold/threshold.sh /module/
ENTRYPOINT ["sh", "/module/threshold.sh"]
