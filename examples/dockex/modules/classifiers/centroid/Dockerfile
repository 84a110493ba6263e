FROM busybox:1.37
COPY modules/job.sh modules/classifiers/centroid/centroid.sh /module/
ENTRYPOINT ["sh", "/module/centroid.sh"]
